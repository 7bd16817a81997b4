from names import first_name


def greet(name: str) -> str:
    return f"Hello, {first_name(name)}!"
