_target_: sweep_systems.Broken
killed: true
