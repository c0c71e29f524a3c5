"""What goes wrong between the node and a board."""

import math
import socket
import sys
from itertools import pairwise

import pytest
import serial
from rig_bench import BELT, STUB, BenchPlant, configured, home, homed, make_rig, open_link, served

from gkadp.controller.contracts.errors import InputError, PlantError
from gkadp.drivers.connect import open_plant
from gkadp.drivers.rig_settings import RigSettings
from gkadp.drivers.serial import protocol as wire
from gkadp.drivers.serial.homing.sequence import greet
from gkadp.drivers.serial.link import SerialLink
from gkadp.plant_sim.serial.board import VirtualBoard


def answering(reply):
    """A board that gives the same reply to anything."""

    class Board(VirtualBoard):
        def receive(self, data):
            self.outbox.append(reply)

        def advance(self, dt):
            self.device.advance(dt)

        next_event = math.inf

    return Board


def samples(plant, count, u=0.0):
    result = [plant.receive(1)]
    while len(result) < count:
        plant.drive(result[-1].seq, u)
        result.append(plant.receive(1))
    return result


def test_the_handshake_outlasts_a_slow_and_noisy_boot():
    rig = make_rig(BELT, boot_delay=3.0, boot_noise=500, drop=0.2)
    link = open_link(rig)
    link.start(0.02, RigSettings().boot_timeout)
    assert rig.t >= 3.0
    assert link.receive(1).flags == 0


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (b"", "did not answer in 6 s.*rig.baud"),
        (b"angle: 12.5\r\n", "sends text .*angle: 12.5.* other firmware"),
        (b"\x80\xf8\x00\x78\xfe", "not the firmware's baud rate"),
        (wire.frame(bytes([wire.INFO, 2, 1, 2, 3])), "version 2 of the serial protocol"),
    ],
)
def test_a_wrong_set_up_is_named(reply, named):
    with pytest.raises(PlantError, match=named):
        homed(board=answering(reply))


@pytest.mark.parametrize(
    ("address", "error", "named"),
    [
        ("loop://", PlantError, "loopback"),
        ("no-such-port", PlantError, "no such port"),
        (__file__, PlantError, "cannot open"),
        ("nonsense://x", InputError, "nonsense"),
    ],
)
def test_a_wrong_address_is_named(address, error, named):
    with pytest.raises(error, match=named):
        open_plant(address, RigSettings()).connect(0.02, False, 0)


def describing(parts):
    class Board(VirtualBoard):
        def receive(self, data):
            if wire.encode(wire.Describe()) == data:
                self.outbox.append(wire.encode(parts))
            else:
                super().receive(data)

    return Board


@pytest.mark.parametrize("seed", range(20))
def test_a_lossy_link_does_not_make_a_stepper_pass_for_a_dc_motor(seed):
    parts = wire.Parts(wire.Motor.STEPPER, wire.Sensor.AS5600, 4096, 20_000, 0, 100_000)
    link = open_link(make_rig(BELT, describing(parts), drop=0.1, corrupt=0.05, seed=seed))
    assert link.describe(0.02) == parts


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        (wire.Parts(motor=9), "does not know"),
        (wire.Parts(sensor=9), "does not know"),
        (wire.Parts(motor=wire.Motor.STEPPER), "no acceleration"),
        (wire.Parts(sensor=wire.Sensor.AS5600), "its counts"),
    ],
)
def test_parts_that_make_no_sense_are_refused(parts, named):
    with pytest.raises(PlantError, match=named):
        open_link(make_rig(BELT, describing(parts))).describe(0.02)


def test_lockstep_and_a_missing_set_up_are_refused_before_anything_moves():
    with pytest.raises(InputError, match="lockstep"):
        open_plant("loop://", RigSettings()).connect(0.02, True, 0)
    with pytest.raises(InputError, match="gkadp setup"):
        homed(settings=RigSettings())


def test_another_period_is_served_or_refused_before_homing():
    plant = BenchPlant(make_rig(STUB), configured(STUB))
    with pytest.raises(InputError, match=r"run\.period"):
        plant.connect(0.2)
    assert not plant.rig.touches
    assert home(plant, period=0.01).info.period == 0.01
    first, second = samples(plant, 2)
    assert second.t - first.t == pytest.approx(0.01)
    assert plant.rig.board.homed


@pytest.mark.parametrize("latency", [0.0, 0.016, 0.15])
def test_latency_is_measured_and_a_slow_link_gets_its_cure(latency):
    said = []
    greeting = greet(open_link(make_rig(BELT, latency=latency)), RigSettings(), said.append)
    assert greeting.round_trip == pytest.approx(latency, abs=1e-3)
    assert any("latency timer" in line for line in said) == (latency > 0)


def test_a_slow_moment_at_the_start_is_not_blamed_on_the_link():
    class Board(VirtualBoard):
        def receive(self, data):
            self.device.advance(0.016 * (self.device.t < 0.5))
            super().receive(data)

    said = []
    assert greet(open_link(make_rig(BELT, Board)), RigSettings(), said.append).round_trip < 0.001
    assert not any("slow" in line for line in said)


def test_after_a_stall_only_the_newest_sample_is_used_and_times_are_the_devices():
    plant = homed(latency=0.016)
    before = plant.receive(1)
    plant.rig.run_until(plant.rig.t + 1.005)
    after = plant.receive(1)
    assert after.seq == before.seq + 50
    assert after.t - before.t == pytest.approx(1.0)
    assert plant.receive(0) is None


def test_the_clock_and_the_sequence_number_wrap_unseen():
    plant = homed(wrap_after=10.0)
    assert plant.rig.t < 9.5
    plant.arm()
    run = samples(plant, round((10.5 - plant.rig.t) / 0.02), u=0.01)
    for before, after in pairwise(run):
        assert (after.seq - before.seq, after.u, after.fault) == (1, 0.01, None)
        assert after.t - before.t == pytest.approx(0.02)


def test_counts_wrap_unseen_and_repeated_or_older_samples_are_dropped():
    rig = make_rig(BELT, answering(b""))
    link = open_link(rig)

    def read(*seqs):
        for seq in seqs:
            counts = (2**31 - 15 + 10 * seq, (15 - 10 * seq) % 2**32)
            rig.board.outbox.append(wire.encode(wire.RawSample(seq, seq, *counts, 0, 0, 0, 0, 0)))
        return link.receive(0.02)

    first, second = read(1), read(3, 2)
    assert (second.seq, second.angle - first.angle, second.position - first.position) == (
        3,
        20,
        -20,
    )
    assert read(3) is None
    assert read(2) is None


def test_a_reboot_in_mid_run_disarms_and_voids_the_homing():
    plant = homed(reboot_at=10.0)
    plant.arm()
    with pytest.raises(PlantError, match="restarted and lost its homing"):
        samples(plant, 400, u=0.01)
    assert not plant.rig.board.device.armed
    assert not plant.rig.board.homed


def test_many_lost_counts_end_the_run_and_a_few_do_not():
    assert len(samples(homed(lose_counts_at=10.0, lost_counts=4), 200)) == 200
    plant = homed(lose_counts_at=10.0)
    plant.arm()
    with pytest.raises(PlantError, match="pole's encoder lost counts"):
        samples(plant, 200, u=0.01)
    assert not plant.rig.board.device.armed


@pytest.fixture
def live():
    with served(make_rig(BELT)) as cable:
        link = SerialLink.open(cable.name, 500_000)
        link.start(0.02, 30)
        yield cable, link
        link.close()


def test_a_second_node_is_refused_and_the_first_goes_on(live):
    cable, link = live
    before = link.receive(30)
    with pytest.raises(PlantError, match="in use by another program"):
        SerialLink.open(cable.name, 500_000)
    assert link.receive(30).seq > before.seq


def test_an_unplugged_cable_is_one_fault_and_closes_the_port(live):
    cable, link = live
    cable.unplug()
    with pytest.raises(PlantError, match="lost the link"):
        for _ in range(1000):
            link.receive(1)
    with pytest.raises(PlantError, match="closed"):
        link.send(wire.Arm())


def test_a_write_that_never_returns_is_a_fault(live):
    cable, link = live
    cable.listening = False
    with pytest.raises(PlantError, match="Write timeout"):
        for _ in range(100_000):
            link.drive(0, 0.0)


def test_a_pyserial_url_works_as_a_port_does():
    with socket.create_server(("127.0.0.1", 0)) as server:
        link = SerialLink.open(f"socket://127.0.0.1:{server.getsockname()[1]}", 500_000)
        with server.accept()[0] as board:
            board.sendall(b"".join(wire.encode(wire.RawSample(n, *[0] * 8)) for n in (1, 2, 3)))
            link.drive(link.receive(30).seq, -0.5)
            assert wire.Decoder().feed(board.recv(100)) == [wire.Drive(3, -5000)]
        link.close()


def test_another_package_plugs_in_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_gkadp.py").write_text("def open_rig(*given):\n    return given\n")
    (metadata := tmp_path / "acme-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    entries = "[gkadp.plants]\nacme = acme_gkadp:open_rig\nbroken = acme_gkadp:missing\n"
    (metadata / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    settings = RigSettings(options={"channel": 2})
    assert open_plant("acme://bench-1", settings, print) == ("acme://bench-1", settings, print)
    with pytest.raises(PlantError, match="acme_gkadp:missing failed"):
        open_plant("broken://", settings)
    del sys.modules["acme_gkadp"]


def test_one_write_that_seems_late_does_not_end_the_link():
    class Stalling:
        late = iter([True, False, True, True])
        reset_output_buffer = close = staticmethod(lambda: None)

        def write(self, data):
            if next(self.late):
                raise serial.SerialTimeoutException("Write timeout")

    link = SerialLink(Stalling(), "the port")
    for _ in range(3):
        link.send(wire.Arm())
    with pytest.raises(PlantError, match="Write timeout"):
        link.send(wire.Arm())
