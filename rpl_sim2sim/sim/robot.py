"""The simulated robot as the policy process meets it: state out, depth out, commands in."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Callable

import numpy as np

from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.sim.cameras import RayCameras
from rpl_sim2sim.sim.world import TIMESTEP_S, World
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.far import FarLink
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.frames import DepthFrames
from rpl_sim2sim.transport.lockstep import NO_MESSAGE, Baton, await_delivery
from rpl_sim2sim.transport.timing import ChangeWatch, Pacer

BLIND_DEPTH_M = 1.0
SILENT_POLICY_S = 0.08


class SimulatedRobot:
    def __init__(self, world: World, description: PolicyDescription, channel: Channel) -> None:
        self.world, self.description = world, description
        self.command = MotorCommand.damping()
        self.depth_m = np.full(description.depth_shape, BLIND_DEPTH_M, np.float32)
        self._channel = channel
        self._link = FarLink(channel)
        self._frames = DepthFrames(channel, description.depth_shape)
        error_deg = world.conditions.camera_error_deg
        mounted = [replace(camera, pitch_down_deg=camera.pitch_down_deg + error_deg) for camera in description.cameras]
        self._cameras = None if world.conditions.blind else RayCameras(world.model, mounted, description.depth)
        self._physics_steps = round(description.control_period_s / TIMESTEP_S)
        self._control_steps = 0

    def advance(self, remote: Remote) -> None:
        """Let one control period pass."""
        self._advance(remote, frame_due=self._control_steps % self.description.depth.period_steps == 0)
        self._control_steps += 1

    def _advance(self, remote: Remote, frame_due: bool) -> None:
        raise NotImplementedError

    def _take_frame(self, qpos: np.ndarray) -> None:
        if self._cameras is not None:
            self.depth_m = self._cameras.render(qpos)
        self._frames.write(self.depth_m)

    def close(self) -> None:
        self._frames.close()


class LockstepRobot(SimulatedRobot):
    """Time stands still until the policy has answered."""

    def __init__(self, world: World, description: PolicyDescription, channel: Channel, baton: Baton) -> None:
        super().__init__(world, description, channel)
        self._baton = baton

    def _advance(self, remote: Remote, frame_due: bool) -> None:
        if frame_due:
            self._take_frame(self.world.data.qpos)
        state = self.world.state

        def publish() -> None:
            self._link.publish(state, remote, self.world.data.time)

        publish()
        self._baton.give(fingerprint(state, remote))
        # DDS drops what is sent before the two ends have found each other, so keep publishing.
        answer = self._baton.take(while_waiting=publish)
        if answer is None:
            raise LinkError("the policy process has ended")
        if answer != NO_MESSAGE:
            (self.command,) = await_delivery(lambda: (self._link.read_command(),), answer, self._channel)
        for _ in range(self._physics_steps):
            self.world.step(self.command)


class RealTimeRobot(SimulatedRobot):
    """Like the real one, it does not wait. Unlike it, it goes to damping when commands stop."""

    def __init__(
        self, world: World, description: PolicyDescription, channel: Channel, say: Callable[[str], None]
    ) -> None:
        super().__init__(world, description, channel)
        self._say = say
        self._pacer, self._watch = Pacer(TIMESTEP_S), ChangeWatch()
        self._photographer = ThreadPoolExecutor(1)
        self._frame: Future[None] | None = None

    def _advance(self, remote: Remote, frame_due: bool) -> None:
        if frame_due:
            if self._frame is not None:
                self._frame.result()
            self._frame = self._photographer.submit(self._take_frame, self.world.data.qpos.copy())
        for _ in range(self._physics_steps):
            self._link.publish(self.world.state, remote, self.world.data.time)
            command = self._link.read_command()
            alive = self._watch.age_s(command) < SILENT_POLICY_S and np.isfinite(command).all()
            if self.command.is_stiff and not alive:
                self._say("damping: no valid commands are arriving")
            self.command = command if alive else MotorCommand.damping()
            self.world.step(self.command)
            self._pacer.wait()

    def close(self) -> None:
        self._photographer.shutdown()
        super().close()
