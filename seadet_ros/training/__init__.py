"""Training. The only code that imports torch, timm or Ultralytics."""

import os

# Read at import: without these, the libraries post analytics and install packages.
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", HF_HUB_DISABLE_TELEMETRY="1")
