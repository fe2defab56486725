"""Makes a user's text safe and short enough to show."""


def printable(name: str, max_length: int) -> str:
    """Escaped, and cut in the middle, since long names often differ only at their ends."""
    name, half = "".join(x if x.isprintable() else ascii(x)[1:-1] for x in name), max_length // 2
    return name if len(name) <= max_length else f"{name[:half]}…{name[1 - half :]}"
