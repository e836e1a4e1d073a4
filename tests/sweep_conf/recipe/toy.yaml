_target_: sweep_systems.Recipe
size: 1
