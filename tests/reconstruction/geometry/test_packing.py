from dataclasses import dataclass

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from carsite.vision.arrays import Array
from reconstruction.geometry.packing import pack, unpack

KINDS = st.sampled_from([bool, np.uint8, np.int32, np.float16, np.float32, np.float64])


@dataclass(frozen=True)
class Crate:
    things: tuple[Array, ...]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(arrays(KINDS, array_shapes(min_dims=0, min_side=0)), max_size=8))
def test_arrays_of_any_type_and_shape_come_back_whole(things):
    things = [thing.T for thing in things]  # which leaves most of them out of order in memory
    for found, thing in zip(unpack(Crate, pack(Crate(things))).things, things, strict=True):
        np.testing.assert_array_equal(found, thing, strict=True)
