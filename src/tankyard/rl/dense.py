"""Small frozen networks, run in compiled code: beside their battlefields, and so on every thread."""

import itertools
from ctypes import Structure, addressof
from typing import Any, TypeGuard

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tankyard.compiling.jit import array_of, kernel
from tankyard.layout import record
from tankyard.rl.match import SHORT_NUMBER_SIZE, Plan, choice_array, drivers, frozen_row, match_at, short_number_array
from tankyard.rl.portable.network import Network

_MOST_WEIGHTS = 40_000  # past what the processor's cache holds, NumPy's product of whole matrices is quicker
_WIDEST = 512
_BLOCK = 32  # outputs whose sums stay in the processor's registers
SCRATCH_BYTES = 2 * _WIDEST * SHORT_NUMBER_SIZE


@record
class _Net(Structure):
    layers: int  # address
    layer_count: int
    is_tanh: bool
    groups: int  # address. The outputs of a discrete policy are groups of scores, of which each has one winner
    group_count: int
    combinations: int  # address of the continuous action for each combination of winners


@record
class _Layer(Structure):
    weights: int  # address. For each block of outputs: its biases, and then its weights for each input
    inputs: int
    blocks: int


@record
class _Group(Structure):
    size: int


_net_array, _layer_array, _group_array = array_of(_Net), array_of(_Layer), array_of(_Group)


def is_small_network(policy: object) -> TypeGuard[Network]:
    if type(policy) is not Network:  # a subclass may act otherwise
        return False
    sizes = [weights.shape for weights, _ in policy.layers]
    return sum(rows * columns for rows, columns in sizes) <= _MOST_WEIGHTS and max(rows for rows, _ in sizes) <= _WIDEST


def contents_of(network: Network) -> list[object]:
    """It differs whenever the network has been changed."""
    return [network.activation, *(array.tobytes() for array in itertools.chain(*network.layers))]


class PackedNetwork:
    def __init__(self, network: Network) -> None:
        network = Network(network.layers, network.interface, network.activation)  # checked as it is now
        interface = network.interface
        self._arrays = [_in_blocks(*layer) for layer in network.layers]
        self._layers = (_Layer * len(self._arrays))(
            *(_Layer(array.ctypes.data, array.shape[1] - 1, len(array)) for array in self._arrays)
        )
        self._combinations = interface.combinations
        sizes = {"continuous": [], "discrete": [len(self._combinations)], "multi_discrete": interface.level_counts}
        self._groups = np.array(sizes[interface.actions], np.int64)
        self._net = _Net(
            addressof(self._layers),
            len(self._arrays),
            network.activation == "tanh",
            self._groups.ctypes.data,
            len(self._groups),
            self._combinations.ctypes.data,
        )
        self.address = addressof(self._net)


def _in_blocks(weights: Any, biases: Any) -> Any:
    rows = np.pad(np.vstack([biases, weights.T]), [(0, 0), (0, -len(biases) % _BLOCK)])
    return np.ascontiguousarray(rows.reshape(len(rows), -1, _BLOCK).swapaxes(0, 1))


@kernel
def run_networks(plan: Plan, index: int, scratch: int) -> None:
    """Choose this step's actions for the battlefield's frozen networks."""
    match = match_at(plan, index)
    for tank in range(plan.tank_count):
        choice = drivers(plan, match)[tank].choice
        address = choice_array(plan.choices, plan.choice_count)[choice].network if choice >= 0 else 0
        if address and not match.over:
            net = _net_array(address, 1)[0]
            outputs = _outputs(
                net, frozen_row(plan, plan.frozen_observations, plan.observation_size, index, tank), scratch
            )
            if net.group_count:
                outputs = net.combinations + _winners(net, outputs) * plan.action_size * SHORT_NUMBER_SIZE
            action = frozen_row(plan, plan.frozen_actions, plan.action_size, index, tank)
            for part in range(plan.action_size):
                value = short_number_array(outputs, plan.action_size)[part].value
                short_number_array(action, plan.action_size)[part].value = value if value == value else 0.0


@kernel
def _outputs(net: _Net, values: int, scratch: int) -> int:
    for number in range(net.layer_count):
        layer = _layer_array(net.layers, net.layer_count)[number]
        outputs, block_size = scratch + number % 2 * (SCRATCH_BYTES // 2), _BLOCK * SHORT_NUMBER_SIZE
        for block in range(layer.blocks):
            weights = layer.weights + block * (layer.inputs + 1) * block_size
            multiply_block(weights, values, layer.inputs, outputs + block * block_size)
        if number + 1 < net.layer_count:
            _activate(outputs, layer.blocks * _BLOCK, net.is_tanh)
        values = outputs
    return values


@kernel
def _activate(address: int, count: int, is_tanh: bool) -> None:
    if is_tanh:
        for number in short_number_array(address, count):
            number.value = _tanh(number.value)
    else:
        for number in short_number_array(address, count):
            number.value = number.value if number.value > 0 else np.float32(0)  # type: ignore[assignment]


@kernel
def _tanh(value: Any) -> Any:
    """To within 3e-7: Lambert's continued fraction of half the value, doubled. The C library's is not vectorised."""
    short, limit = np.float32, np.float32(9)
    value = limit if value > limit else value
    half = (-limit if value < -limit else value) * short(0.5)
    square = half * half
    above = half * (short(135135) + square * (short(17325) + square * (short(378) + square)))
    below = short(135135) + square * (short(62370) + square * (short(3150) + square * short(28)))
    return short(2) * above * below / (above * above + below * below)


@kernel
def _winners(net: _Net, address: int) -> int:
    combination = 0
    for group in _group_array(net.groups, net.group_count):
        scores, best = short_number_array(address, group.size), 0
        for place in range(group.size):
            best = place if scores[place].value > scores[best].value else best
        combination, address = combination * group.size + best, address + group.size * SHORT_NUMBER_SIZE
    return combination


def _multiply_block(_: Any, weights: Any, inputs: Any, count: Any, outputs: Any) -> Any:
    """In the processor's vectors, which Numba has no words for."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, lane = ir.FloatType(), ir.IntType(32)
        block = ir.VectorType(number, _BLOCK)
        add_product = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(block, [block] * 3), f"llvm.fmuladd.v{_BLOCK}f32"
        )
        rows, values = builder.inttoptr(args[0], block.as_pointer()), builder.inttoptr(args[1], number.as_pointer())
        sums = cgutils.alloca_once_value(builder, builder.load(rows, align=4))
        with cgutils.for_range(builder, args[2]) as loop:
            value = builder.insert_element(block(None), builder.load(builder.gep(values, [loop.index])), lane(0))
            spread = builder.shuffle_vector(value, value, ir.VectorType(lane, _BLOCK)(None))
            row = builder.load(builder.gep(rows, [builder.add(loop.index, loop.index.type(1))]), align=4)
            builder.store(builder.call(add_product, [row, spread, builder.load(sums)]), sums)
        builder.store(builder.load(sums), builder.inttoptr(args[3], block.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(*[types.int64] * 4), generate


multiply_block = intrinsic(_multiply_block)
