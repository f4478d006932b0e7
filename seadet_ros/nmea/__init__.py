"""NMEA 0183: sentences, links, and the stage that bridges them."""
