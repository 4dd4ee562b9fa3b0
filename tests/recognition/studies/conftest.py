from tests.recognition.studies.toys import bench, folder, snapping, studied  # noqa: F401
