from tests.recognition.studies.toys import bench, folder  # noqa: F401
from tests.recognition.toys import matcher  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401
