"""The two learners, as Holosoma's launcher takes them."""

from rpl_training.config.learners import DaggerConfig, PPOConfig, TwoActorDaggerAlgo, TwoActorPPOAlgo

ppo = TwoActorPPOAlgo("rpl_training.algorithms.ppo.TwoActorPPO", False, PPOConfig())
dagger = TwoActorDaggerAlgo("rpl_training.algorithms.dagger.TwoActorDagger", False, DaggerConfig())
