_target_: user_5310c09.Stories
