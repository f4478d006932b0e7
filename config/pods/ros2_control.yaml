# A pod under ros2_control. Add this to your copy of usv.yaml.
# For a forward position controller, which must list exactly the pan joint and then the tilt joint.
# For a joint trajectory controller, use pod_output: trajectory and /pod_controller/joint_trajectory.
launch:
  ros__parameters:
    remap: ["pod/command:=/pod_controller/commands", "pod/joint_states:=/joint_states"]

cueing:
  ros__parameters:
    pod_output: float_array
    pan_joint: pan_joint
    tilt_joint: tilt_joint
    # For the URDF axes 0 0 1 and 0 1 0. An axis the other way takes -1.
    pan_sign: 1
    tilt_sign: 1
    # A forward controller passes each command straight on, so this is what limits the speed.
    slew_deg_per_s: 60.0
