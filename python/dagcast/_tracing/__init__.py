"""What dagcast.capture does. Only this part of the package needs PyTorch."""
