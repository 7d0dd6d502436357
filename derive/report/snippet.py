def numpy_snippet(result, found):  # type: ignore
    return ""
