from tests.reconstruction.toys import built, pipeline  # noqa: F401
