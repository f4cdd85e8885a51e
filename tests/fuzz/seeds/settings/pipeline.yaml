gpu_enabled: true
gpu_idg_mode: cpu
gpu_device_ids: all
gpu_memory_fraction: 0.5
