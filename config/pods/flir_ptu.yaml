# A FLIR pan-tilt unit on flir_ptu_driver, started by its own launch file, with invert_pan at its default.
# Add this to your copy of usv.yaml. Then send the pod to a known mark, and check both signs.
launch:
  ros__parameters:
    remap: ["pod/command:=/ptu/cmd", "pod/joint_states:=/joint_states"]

cueing:
  ros__parameters:
    # The driver reads two positions by index. With no velocities it falls back on default_velocity.
    pod_output: joint_state_speed
    pan_joint: ptu_pan
    tilt_joint: ptu_tilt
    tilt_sign: -1
    # The driver logs your unit's own limits and speeds as it starts.
    pan_min_deg: -159.0
    pan_max_deg: 159.0
    tilt_min_deg: -30.0
    tilt_max_deg: 45.0
    slew_deg_per_s: 50.0
    # Each command is four exchanges with the unit.
    command_rate_hz: 10.0
