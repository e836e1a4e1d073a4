_target_: sweep_systems.Shuffle
pause: 0
hold_at: null
model: null
