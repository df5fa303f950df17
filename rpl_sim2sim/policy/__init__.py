"""The policy process, and the description of a policy that training shares with it."""
