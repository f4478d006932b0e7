<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS drops best-effort messages that outgrow its 512 KB of shared memory, and sends
     reliable ones slowly. This profile makes room for 1080p frames. It matters most to the
     publisher, so give it to a camera driver too, in FASTRTPS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <maxMessageSize>8000000</maxMessageSize>
      <segment_size>40000000</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="seadet_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
