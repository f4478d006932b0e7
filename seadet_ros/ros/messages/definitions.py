"""The message types that come neither as wheels nor with rosbags. Their hashes equal upstream's."""

DEFINITIONS = {
    "vision_msgs": {
        "Point2D": "float64 x\nfloat64 y",
        "Pose2D": "Point2D position\nfloat64 theta",
        "BoundingBox2D": "Pose2D center\nfloat64 size_x\nfloat64 size_y",
        "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
        "ObjectHypothesis": "string class_id\nfloat64 score",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
        **{
            name: "std_msgs/Header header\n" + fields
            for n in (2, 3)
            for name, fields in {
                f"Detection{n}D": f"ObjectHypothesisWithPose[] results\nBoundingBox{n}D bbox\nstring id",
                f"Detection{n}DArray": f"Detection{n}D[] detections",
            }.items()
        },
    },
    "marine_sensor_msgs": {
        "RadarEcho": "float32[] echoes",
        "RadarSector": "std_msgs/Header header\nfloat32 angle_start\nfloat32 angle_increment\n"
        "builtin_interfaces/Duration time_increment\nbuiltin_interfaces/Duration scan_time\n"
        "float32 range_min\nfloat32 range_max\nRadarEcho[] intensities",
    },
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
}

VIDEO_DEFINITIONS = {
    "foxglove_msgs": {
        "CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
    },
    "ffmpeg_image_transport_msgs": {
        "FFMPEGPacket": "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\n"
        "uint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data"
    },
}
"""These are only read from bags, so no package is built for them."""
