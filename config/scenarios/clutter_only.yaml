# A rough, glittering, empty sea. Twenty seeds make an hour.
duration_s: 180
sea_state: 5
glitter: 0.6
radar:
  beams: 4
