"""What workers run."""


def warm_up() -> None:
    from recognition.matching import recognize

    recognize.warm_up()
