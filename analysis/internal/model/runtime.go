package model

var (
	enqueued   = Enqueue{On: "stream"}
	copyBytes  = Copy{To: "dst", From: "src", Bytes: "bytes", Kind: "kind"}
	copyRows   = Copy{To: "dst", From: "src", Kind: "kind"}
	twoPitches = Rows{Pitch: "dstPitch", SourcePitch: "srcPitch", Width: "width", Height: "height"}
	onePitch   = Rows{Pitch: "pitch", Width: "width", Height: "height"}
	toSymbol   = Copy{Symbol: "symbol", From: "src", Bytes: "bytes"}
	fromSymbol = Copy{To: "dst", Symbol: "symbol", Bytes: "bytes"}
	fillBytes  = Fill{Pointer: "pointer", Value: "value", Bytes: "bytes"}
)

func allocate(space Space) Allocate { return Allocate{Space: space, Into: "out", Bytes: "bytes"} }

// configured adds what a cudaLaunchConfig_t says to a launch.
func configured(launch Launch) Launch {
	launch.Kernel, launch.Grid, launch.Block = "kernel", []Param{"config.gridDim"}, []Param{"config.blockDim"}
	launch.Shared, launch.On = "config.dynamicSmemBytes", "config.stream"
	launch.Attributes, launch.AttributeCount = "config.attrs", "config.numAttrs"
	return launch
}

// runtimeRows are the CUDA runtime's.
var runtimeRows = []Row{
	{Name: "cudaMalloc", Params: "out bytes", Does: Effects{allocate(DeviceMemory)}},
	{Name: "cudaMallocAsync", Params: "out bytes stream", Does: Effects{allocate(DeviceMemory), enqueued}},
	{Name: "cudaMallocFromPoolAsync", Params: "out bytes pool stream",
		Does: Effects{Allocate{Space: DeviceMemory, Into: "out", Bytes: "bytes", Pool: "pool"}, enqueued}},
	{Name: "cudaDeviceGetDefaultMemPool cudaDeviceGetMemPool", Does: Effects{GetPool{}}},
	{Name: "cudaMemPoolCreate", Params: "out properties", Does: Effects{GetPool{Properties: "properties"}}},
	{Name: "cudaMallocPitch", Params: "out pitch width height", Does: Effects{Allocate{Space: DeviceMemory, Into: "out"}, onePitch}},
	{Name: "cudaMallocManaged", Params: "out bytes flags", Does: Effects{allocate(ManagedMemory)}},
	{Name: "cudaMallocHost", Params: "out bytes", Does: Effects{allocate(PinnedMemory)}},
	{Name: "cudaHostAlloc", Params: "out bytes flags", Does: Effects{allocate(PinnedMemory)}},
	{Name: "cudaHostRegister", Params: "pointer bytes flags", Does: Effects{Register{Pointer: "pointer"}}, Is: MayFailNormally},
	{Name: "cudaMemPrefetchAsync cudaMemAdvise", Is: Advises},

	{Name: "cudaFree", Params: "pointer", Does: Effects{Free{Space: DeviceMemory, Pointer: "pointer"}}, Is: Probes},
	{Name: "cudaFreeAsync", Params: "pointer stream", Does: Effects{Free{Space: DeviceMemory, Pointer: "pointer"}, enqueued}},
	{Name: "cudaFreeHost", Params: "pointer", Does: Effects{Free{Space: PinnedMemory, Pointer: "pointer"}}},

	{Name: "cudaMemcpy", Params: "dst src bytes kind", Does: Effects{copyBytes}},
	{Name: "cudaMemcpyAsync", Params: "dst src bytes kind stream", Does: Effects{copyBytes, enqueued}},
	{Name: "cudaMemcpy2D", Params: "dst dstPitch src srcPitch width height kind", Does: Effects{copyRows, twoPitches}},
	{Name: "cudaMemcpy2DAsync", Params: "dst dstPitch src srcPitch width height kind stream", Does: Effects{copyRows, twoPitches, enqueued}},
	{Name: "cudaMemcpyToSymbol", Params: "symbol src bytes offset kind", Does: Effects{toSymbol}},
	{Name: "cudaMemcpyToSymbolAsync", Params: "symbol src bytes offset kind stream", Does: Effects{toSymbol, enqueued}},
	{Name: "cudaMemcpyFromSymbol", Params: "dst symbol bytes offset kind", Does: Effects{fromSymbol}},
	{Name: "cudaMemcpyFromSymbolAsync", Params: "dst symbol bytes offset kind stream", Does: Effects{fromSymbol, enqueued}},
	{Name: "cudaGetSymbolAddress cudaGetSymbolSize", Params: "out symbol", Does: Effects{FindSymbol{Symbol: "symbol"}}},

	{Name: "cudaMemset", Params: "pointer value bytes", Does: Effects{fillBytes}},
	{Name: "cudaMemsetAsync", Params: "pointer value bytes stream", Does: Effects{fillBytes, enqueued}},
	{Name: "cudaMemset2D", Params: "pointer pitch value width height", Does: Effects{Fill{Pointer: "pointer", Value: "value"}, onePitch}},

	{Name: "cudaMemset2DAsync", Params: "pointer pitch value width height stream",
		Does: Effects{Fill{Pointer: "pointer", Value: "value"}, onePitch, enqueued}},
	{Name: "cudaMemcpyPeerAsync", Params: "dst dstDevice src srcDevice bytes stream", Does: Effects{Copy{To: "dst", From: "src", Bytes: "bytes"}, enqueued}},
	{Name: "cudaMemcpy3DAsync", Params: "description stream", Does: Effects{enqueued}},
	{Name: "cudaEventElapsedTime", Is: TimesEvents},
	{Name: "cudaDeviceSynchronize cudaThreadSynchronize", Does: Effects{Wait{}}},
	{Name: "cudaStreamSynchronize", Params: "stream", Does: Effects{Wait{Stream: "stream"}}},
	{Name: "cudaEventSynchronize", Params: "event", Does: Effects{Wait{Event: "event"}}},
	{Name: "cudaEventRecord", Params: "event stream", Does: Effects{Record{Event: "event", Stream: "stream"}}},
	{Name: "cudaStreamWaitEvent", Params: "stream event flags", Does: Effects{Follow{Stream: "stream", Event: "event"}}},
	{Name: "cudaStreamCreate*", Does: Effects{CreateStream{}, MakeHandle{Kind: "stream", Release: "cudaStreamDestroy"}}},
	{Name: "cudaEventCreate cudaEventCreateWithFlags", Does: Effects{MakeHandle{Kind: "event", Release: "cudaEventDestroy"}}},
	{Name: "cudaStreamDestroy", Params: "stream", Does: Effects{DestroyStream{Stream: "stream"}}},
	{Name: "cudaStreamBeginCapture cudaStreamBeginCaptureToGraph", Params: "stream ...", Does: Effects{BeginCapture{Stream: "stream"}}},
	{Name: "cudaStreamEndCapture", Params: "stream graph", Does: Effects{EndCapture{Stream: "stream"}, MakeHandle{Kind: "graph", Release: "cudaGraphDestroy"}}},
	{Name: "cudaGraph*", Is: OnGraph},
	{Name: "cudaGraphLaunch", Is: RunsGraph},

	{Name: "cudaLaunchKernel cudaLaunchCooperativeKernel", Params: "kernel grid block args shared stream", Does: Effects{
		Launch{Kernel: "kernel", Grid: []Param{"grid"}, Block: []Param{"block"}, Args: "args", Shared: "shared", On: "stream"}}},
	{Name: "cudaLaunchKernelEx", Params: "config kernel ...", Does: Effects{configured(Launch{Rest: "..."})}},
	{Name: "cudaLaunchKernelExC", Params: "config kernel args", Does: Effects{configured(Launch{Args: "args"})}},
	{Name: "cudaFuncSetAttribute cudaKernelSetAttributeForDevice", Does: Effects{SetAttribute{}}},
	{Name: "cudaGetKernel cudaGetFuncBySymbol", Is: GivesKernelHandle},

	{Name: "cudaGetLastError", Does: Effects{ReadLastError{}}, Is: OnlyAsks | LeavesNoError | ResetsError},
	{Name: "cudaPeekAtLastError", Does: Effects{ReadLastError{}}, Is: OnlyAsks | LeavesNoError},
	{Name: "cudaDeviceReset cudaThreadExit", Does: Effects{Reset{}}},
	{Name: "cudaGetDevice", Is: SuitsAChecker},
	{Name: "cudaSetDevice", Is: Probes},
	// Without a device nothing is launched, so the error that this leaves misleads no later check.
	{Name: "cudaGetDeviceCount", Is: MayFailNormally | LeavesNoError},
	{Name: "cudaDeviceEnablePeerAccess cudaDeviceDisablePeerAccess cudaGraphExecUpdate cudaPointerGetAttributes", Is: MayFailNormally},
}
