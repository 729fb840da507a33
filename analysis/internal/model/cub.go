package model

import (
	"slices"
	"strings"
)

var usesStorage = Effects{Scratch{}}

// movesData describes BlockLoad and BlockStore, which use their storage only to transpose.
func movesData(prefix string) Effects {
	return Effects{Scratch{
		Algorithm: 4, Default: prefix + "DIRECT",
		Uses:  prefix + "TRANSPOSE " + prefix + "WARP_TRANSPOSE " + prefix + "WARP_TRANSPOSE_TIMESLICED",
		Skips: prefix + "DIRECT " + prefix + "STRIPED " + prefix + "VECTORIZE",
	}}
}

// OnlyMovesData recognises the methods of BlockLoad and BlockStore. Under most of their algorithms no warp touches another's storage.
func OnlyMovesData(method string) bool { return method == "Load" || method == "Store" }

// GivesFirstThreadAlone recognises the methods of BlockReduce.
func GivesFirstThreadAlone(method string) bool {
	reduction, _ := Find[Scratch](Member("BlockReduce", method))
	return reduction.InFirstThread
}

// TakesRowsLate recognises the collectives whose third template argument is not yet the height of the block.
func TakesRowsLate(class string) bool {
	return slices.Contains([]string{"BlockReduce", "BlockScan", "BlockLoad", "BlockStore", "BlockExchange", "BlockRadixSort", "BlockMergeSort"}, class)
}

// cubRows are CUB's primitives for device code.
var cubRows = []Row{
	{Name: "BlockReduce", Methods: "Sum Reduce", Does: Effects{Scratch{InFirstThread: true}}},
	{Name: "BlockScan", Methods: "ExclusiveSum ExclusiveScan InclusiveSum InclusiveScan", Does: usesStorage},
	{Name: "BlockLoad", Methods: "Load", Does: movesData("BLOCK_LOAD_")},
	{Name: "BlockStore", Methods: "Store", Does: movesData("BLOCK_STORE_")},
	{Name: "BlockExchange", Methods: "BlockedTo* StripedTo* WarpStripedTo* ScatterTo*", Does: usesStorage},
	{Name: "BlockRadixSort BlockMergeSort", Methods: "Sort* StableSort", Does: usesStorage},
	{Name: "BlockRadixRank", Methods: "RankKeys", Does: usesStorage},
	{Name: "BlockDiscontinuity BlockAdjacentDifference", Methods: "Flag* Subtract*", Does: usesStorage},
	{Name: "BlockShuffle", Methods: "Offset Rotate Up Down", Does: usesStorage},
	{Name: "BlockHistogram", Methods: "Histogram Composite",
		Does: Effects{Scratch{Algorithm: 5, Default: "BLOCK_HISTO_SORT", Uses: "BLOCK_HISTO_SORT", Skips: "BLOCK_HISTO_ATOMIC"}}},
	{Name: "BlockHistogram", Methods: "InitHistogram", Does: Effects{Exchange{}}},
	{Name: "WarpReduce WarpScan", Methods: "*", Does: Effects{Exchange{}}},

	{Name: "uninitialized_copy uninitialized_copy_single", Params: "address value", Does: Effects{Access{Address: "address", Write: true}}},
	{Name: "cub::Shuffle*", Does: Effects{Exchange{}}},
	{Name: "cub::Sum cub::Max cub::Min cub::ArgMax cub::ArgMin cub::Equality cub::Inequality cub::Difference cub::KeyValuePair " +
		"cub::LaneId cub::LoadDirect* cub::StoreDirect* cub::Thread*", Is: OneThread},
	{Name: "raft::blockReduce", Params: "value storage ...", Does: Effects{Scratch{Storage: "storage"}}},
	// Other libraries name their collectives in the same way.
	{Name: "Block* Warp*", Is: Cooperative},
}

// CollectiveNamedIn returns the class of CUB with whose name an alias begins, if that class has the method and uses storage for it.
func CollectiveNamedIn(alias, method string) string {
	for _, row := range cubRows {
		for class := range strings.FieldsSeq(row.Name) {
			if row.Methods != "" && strings.HasPrefix(alias, class) && Has[Scratch](Member(class, method)) {
				return class
			}
		}
	}
	return ""
}
