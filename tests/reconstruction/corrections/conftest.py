from tests.reconstruction.corrections.toys import frame, sam  # noqa: F401
