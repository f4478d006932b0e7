"""Stands in for the one call made of cv_bridge: an unpadded 8-bit colour or grey Image to bgr8."""

from typing import Any

import cv2
import numpy as np

# OpenCV names a Bayer pattern from its second row, ROS from its first.
_TO_BGR = {
    "mono": cv2.COLOR_GRAY2BGR,
    "rgb": cv2.COLOR_RGB2BGR,
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
    "yuv422": cv2.COLOR_YUV2BGR_UYVY,
    "yuv422_yuy2": cv2.COLOR_YUV2BGR_YUY2,
}


class CvBridge:
    def imgmsg_to_cv2(self, image: Any, desired_encoding: str) -> np.ndarray:
        if desired_encoding != "bgr8":
            raise NotImplementedError("the stand-in for cv_bridge makes only bgr8")
        pixels = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, -1)
        return cv2.cvtColor(pixels, _TO_BGR[image.encoding.removesuffix("8")])
