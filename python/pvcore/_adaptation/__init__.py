"""Other cameras and domains, from samples without identities."""

from .camera_scaler import CameraScaler
from .domain import adapt

__all__ = ["CameraScaler", "adapt"]
