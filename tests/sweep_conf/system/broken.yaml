_target_: sweep_systems.Broken
