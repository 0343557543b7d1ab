"""Modules of any size, as SPIR-V assembly or PTX. Each has a kernel k0."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    kernels: int = 1
    branches: int = 10  # In each nest. Each is two blocks, with a load and a store.
    nests: int = 1  # In each kernel, one after the other.
    depth: int = 0  # The loops of a nest, around its branches.
    callees: int = 0  # Of each kernel, each with one branch.


SPIRV_TYPES = """
%void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %zero = OpConstant %uint 0
"""
KERNEL_HEAD = """OpCapability Addresses OpCapability Kernel OpCapability Int64
OpMemoryModel Physical64 OpenCL
"""
KERNEL_GLOBALS = f"""{SPIRV_TYPES}
%pointer = OpTypePointer CrossWorkgroup %uint  %signature = OpTypeFunction %void %pointer
"""
SHADER_HEAD = "OpCapability Shader OpMemoryModel Logical GLSL450\n"
SHADER_GLOBALS = f"""{SPIRV_TYPES}
%pointer = OpTypePointer Workgroup %uint  %data = OpVariable %pointer Workgroup
%signature = OpTypeFunction %void
"""


def _spirv_branch(name: str, data: str, is_shader: bool) -> str:
    merge = f"OpSelectionMerge %{name}_end None" if is_shader else ""
    return f"""%{name}_value = OpLoad %uint {data}
        %{name}_test = OpIEqual %bool %{name}_value %zero
        {merge} OpBranchConditional %{name}_test %{name}_then %{name}_end
        %{name}_then = OpLabel  OpStore {data} %{name}_value  OpBranch %{name}_end
        %{name}_end = OpLabel
    """


def _spirv_loop(name: str, body: str, data: str, is_shader: bool) -> str:
    merge = f"OpLoopMerge %{name}_end %{name}_next None" if is_shader else ""
    return f"""OpBranch %{name}  %{name} = OpLabel  {merge} OpBranch %{name}_body
        %{name}_body = OpLabel  {body}  OpBranch %{name}_next
        %{name}_next = OpLabel  %{name}_value = OpLoad %uint {data}
        %{name}_test = OpIEqual %bool %{name}_value %zero
        OpBranchConditional %{name}_test %{name} %{name}_end  %{name}_end = OpLabel
    """


def _spirv_function(name: str, shape: Shape, is_shader: bool) -> str:
    data = "%data" if is_shader else f"%{name}_data"
    text = f"%{name} = OpFunction %void None %signature\n"
    text += "" if is_shader else f"{data} = OpFunctionParameter %pointer\n"
    text += f"%{name}_start = OpLabel\n"
    for nest in range(shape.nests):
        names = (f"{name}_{nest}_if{n}" for n in range(shape.branches))
        body = "".join(_spirv_branch(each, data, is_shader) for each in names)
        for level in range(shape.depth):
            body = _spirv_loop(f"{name}_{nest}_loop{level}", body, data, is_shader)
        text += body
    callees = [f"{name}_f{n}" for n in range(shape.callees)]
    argument = "" if is_shader else data
    text += "".join(f"%{each}_call = OpFunctionCall %void %{each} {argument}\n" for each in callees)
    text += "OpReturn OpFunctionEnd\n"
    return text + "".join(_spirv_function(each, Shape(branches=1), is_shader) for each in callees)


def spirv(shape: Shape, is_shader: bool) -> str:
    names = [f"k{n}" for n in range(shape.kernels)]
    model = "GLCompute" if is_shader else "Kernel"
    text = SHADER_HEAD if is_shader else KERNEL_HEAD
    text += "".join(f'OpEntryPoint {model} %{name} "{name}"\n' for name in names)
    if is_shader:
        text += "".join(f"OpExecutionMode %{name} LocalSize 32 1 1\n" for name in names)
    text += SHADER_GLOBALS if is_shader else KERNEL_GLOBALS
    return text + "".join(_spirv_function(name, shape, is_shader) for name in names)


PTX_HEAD = ".version 7.8\n.target sm_90\n.address_size 64\n"
PTX_TEST = "ld.volatile.global.u32 value, [data]; setp.eq.u32 test, value, 0;\n"
PTX_CALLEE = (
    ".func {name}(.reg .u64 data) {{ .reg .u32 value; .reg .pred test;\n"
    + PTX_TEST
    + "@test bra end; st.volatile.global.u32 [data], value; end: ret; }}\n"
)


def _ptx_kernel(name: str, shape: Shape) -> str:
    callees = [f"{name}_f{n}" for n in range(shape.callees)]
    text = "".join(PTX_CALLEE.format(name=each) for each in callees)
    text += f""".visible .entry {name}(.param .u64 argument) {{
        .reg .u64 data; .reg .u32 value; .reg .pred test; ld.param.u64 data, [argument];
    """
    for nest in range(shape.nests):
        loops = [f"loop{nest}_{level}" for level in range(shape.depth)]
        text += "".join(f"{loop}: st.volatile.global.u32 [data], 1;\n" for loop in loops)
        for end in (f"end{nest}_{n}" for n in range(shape.branches)):
            text += f"{PTX_TEST} @test bra {end}; st.volatile.global.u32 [data], value; {end}:\n"
        text += "".join(f"{PTX_TEST} @test bra {loop};\n" for loop in reversed(loops))
    text += "".join(f"call.uni {each}, (data);\n" for each in callees)
    return text + "ret; }\n"


def ptx(shape: Shape) -> str:
    return PTX_HEAD + "".join(_ptx_kernel(f"k{n}", shape) for n in range(shape.kernels))
