#!/bin/sh
# A resource inventory of three devices that do not exist. Only GPU-b is of the newer kind.
cat <<'END'
DetectedGPUs = "GPU-a, GPU-b, GPU-c"
GPU_a = [ id = "GPU-a"; Capability = 6.0 ]
GPU_b = [ id = "GPU-b"; Capability = 8.0 ]
GPU_c = [ id = "GPU-c"; Capability = 6.0 ]
END
