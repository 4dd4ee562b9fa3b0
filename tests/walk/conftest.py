from tests.recognition.studies.toys import bench, folder, studied  # noqa: F401
from tests.recognition.toys import matcher, recognised  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401
from tests.walk.site import site  # noqa: F401
