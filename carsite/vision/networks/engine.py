"""OpenVINO, kept from reporting its use to its makers, which importing it would do."""

import sys

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

__all__ = ["openvino"]

OPTIONS = {
    "INFERENCE_PRECISION_HINT": "f32",  # the same answers on processors with and without bfloat16
    "ENABLE_CPU_PINNING": False,  # workers share the cores
}
