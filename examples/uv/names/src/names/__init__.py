def first_name(name: str) -> str:
    return name.split()[0]
