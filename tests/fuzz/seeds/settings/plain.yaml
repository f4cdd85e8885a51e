threads: 4
backend: auto
devices: [cuda:0, cpu]
gpu-mem: 80%
