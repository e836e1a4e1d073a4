_target_: user_6c46805.LengthRatio
