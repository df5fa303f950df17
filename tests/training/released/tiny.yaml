# The settings that the run beside this file was trained with. They also make other tests' runs quick.
envs: 8
terrain: {levels: 2, tiles_per_cell: 1}
commands: {arm_reference: {clips: 4}}
expert:
  rollout_steps: 4
  lower: {hidden_sizes: [2]}
  upper: {hidden_sizes: [2]}
student:
  rollout_frames: 1
  minibatches: 2
  network: {channels: [2, 2, 2], width: 8, heads: 2, layers: 1, feed_forward: 8, hidden_sizes: [2]}
  recurrent: {channels: [2, 2, 2], seen_size: 8, felt_size: 8, state_size: 8, lower_hidden_sizes: [8], upper_hidden_sizes: [8]}
