# One SLURM job for each run. docs/sweeps.md describes the settings.
defaults:
  - submitit_slurm

partition: null  # The cluster's default.
gpus_per_node: null
cpus_per_task: 4
mem_gb: 16
timeout_min: 240
max_num_timeout: 20  # So often a job that reaches its time limit is requeued. It then resumes.
