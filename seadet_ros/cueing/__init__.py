"""The stage that joins tracks, cameras and pod, and what it reports to the boat."""
