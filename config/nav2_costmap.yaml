# A costmap layer that keeps marine targets. Merge it into your Nav2 parameters.
# It is a layer of its own, so that its clearing rays erase nothing that another sensor has marked.
global_costmap:
  global_costmap:
    ros__parameters:
      rolling_window: true
      width: 2000
      height: 2000
      resolution: 2.0
      plugins: [seadet_layer, inflation_layer]
      seadet_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1
        # The layer and each source both filter by height, and waves take the sea below 0.
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: present former
        present:
          topic: /obstacles
          data_type: PointCloud2
          # Ranges count from here. Without it they count from the origin of the cloud's frame.
          sensor_frame: base_link
          marking: true
          clearing: false
          obstacle_max_range: 20000.0
          # With a dead radar or pose the topic falls silent, and Nav2 then knows that its map is stale.
          expected_update_rate: 2.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
        former:
          topic: /obstacles/former
          data_type: PointCloud2
          sensor_frame: base_link
          marking: false
          clearing: true
          raytrace_max_range: 20000.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 50.0
        cost_scaling_factor: 0.1
