"""Wheel pairs projected from known rims, with no rendering."""

import numpy as np

from carsite.vision.camera import UP
from carsite.vision.ellipses import Ellipse
from carsite.vision.wheels import WheelPair
from reconstruction.samples.showroom import orbit_camera

SIZE = (960, 640)
FOCAL_PX = 1200
CENTRE_PX = (479.5, 319.5)
RADIUS = 0.05
PIVOT = 0.02  # from a front rim inward to its steering axis
HUBS = np.array([[x, y, 0.075] for y in (0.19, -0.19) for x in (0.31, -0.28)])
RIMS = HUBS[:, None] + np.outer([RADIUS, -RADIUS], UP)
SIDE_AZIMUTHS_DEG = (40, 65, 90, 115, 140, 220, 245, 270, 295, 320)


def camera_at(azimuth_deg, elevation_deg=10, distance=1.7):
    return orbit_camera(SIZE, FOCAL_PX, azimuth_deg, elevation_deg, distance)


def rim_seen(camera, hub, steering_deg=0, radius=RADIUS):
    along = np.array([np.cos(np.radians(steering_deg)), np.sin(np.radians(steering_deg)), 0])
    plane = np.column_stack([[*along, 0], [*UP, 0], [*hub, 1]])
    return Ellipse(np.zeros(2), (radius, radius), 0).warped(camera.matrix @ plane)


def pair_seen(camera, random=None, noise_px=0.1, steering_deg=0, radius=RADIUS):
    front, rear = HUBS[:2] if camera.centre[1] > 0 else HUBS[2:]
    turned = np.radians(steering_deg)
    front = front + PIVOT * np.sign(front[1]) * np.array([-np.sin(turned), np.cos(turned) - 1, 0])
    rims = [rim_seen(camera, front, steering_deg, radius), rim_seen(camera, rear, 0, radius)]
    if random is not None:
        shaken = [rim.from_circle[:2] + random.normal(0, noise_px, (2, 3)) for rim in rims]
        rims = [Ellipse.from_stretch(rim[:, 2], rim[:, :2]) for rim in shaken]
    return WheelPair(*sorted(rims, key=lambda rim: rim.centre[0]))
