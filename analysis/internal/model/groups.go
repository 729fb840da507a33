package model

import (
	"slices"
	"strings"
)

// The classes of cooperative groups.
const (
	BlockGroup     = "thread_block"
	GridGroup      = "grid_group"
	ClusterGroup   = "cluster_group"
	TileGroup      = "thread_block_tile"
	CoalescedGroup = "coalesced_group"
	// AnyGroup is the base of the others.
	AnyGroup = "thread_group"

	allGroups = BlockGroup + " " + GridGroup + " " + ClusterGroup + " " + TileGroup + " " + CoalescedGroup + " " + AnyGroup
)

func locate(quantity Quantity) Effects { return Effects{Locate{Quantity: quantity}} }

// groupRows are those of cooperative groups.
var groupRows = []Row{
	{Name: "this_thread_block", Does: Effects{MakeGroup{Class: BlockGroup}}},
	{Name: "this_grid", Does: Effects{MakeGroup{Class: GridGroup}}},
	{Name: "this_cluster", Does: Effects{MakeGroup{Class: ClusterGroup}}},
	{Name: "coalesced_threads labeled_partition binary_partition", Does: Effects{MakeGroup{Class: CoalescedGroup}}},
	{Name: "tiled_partition", Params: "parent ...", Does: Effects{MakeGroup{Class: TileGroup, Parent: "parent"}}},

	{Name: "sync", Params: "group", Does: Effects{Sync{Group: "group"}}},
	{Name: "thread_rank", Params: "group", Does: Effects{Locate{Quantity: ThreadRank, Group: "group"}}},
	{Name: "group_size", Params: "group", Does: Effects{Locate{Quantity: ThreadCount, Group: "group"}}},
	{Name: "cg::reduce cg::inclusive_scan cg::exclusive_scan cooperative_groups::reduce cooperative_groups::inclusive_scan " +
		"cooperative_groups::exclusive_scan", Params: "group value ...", Does: Effects{Exchange{Group: "group"}}},
	{Name: "invoke_one", Params: "group function", Does: Effects{Elect{Group: "group", Function: "function"}}},
	{Name: "invoke_one_broadcast", Params: "group function", Does: Effects{Elect{Group: "group", Function: "function", Shares: true}}},
	{Name: "plus less greater bit_and bit_or bit_xor", Is: OneThread},
	// These hold where the object's class is not known.
	{Name: "sync thread_rank meta_group*", Is: Accessor | ByValue},
	{Name: "map_shared_rank query_shared_rank thread_rank meta_group* num_threads group_index thread_index group_dim", Is: OneThread},
	{Name: "shfl*", Does: Effects{Exchange{}}, Is: ByValue},

	{Name: allGroups, Methods: "sync barrier_wait", Does: Effects{Sync{}}},
	{Name: allGroups, Methods: "barrier_arrive", Does: Effects{Exchange{}}},
	{Name: allGroups, Methods: "thread_rank", Does: locate(ThreadRank)},
	{Name: allGroups, Methods: "size num_threads", Does: locate(ThreadCount)},
	{Name: allGroups, Methods: "*", Is: Accessor},

	{Name: BlockGroup, Methods: "thread_index", Does: locate(ThreadIndex)},
	{Name: BlockGroup, Methods: "group_index", Does: locate(BlockIndex)},
	{Name: BlockGroup, Methods: "group_dim dim_threads", Does: locate(BlockShape)},

	{Name: GridGroup, Methods: "block_index", Does: locate(BlockIndex)},
	{Name: GridGroup, Methods: "group_dim dim_blocks", Does: locate(GridShape)},
	{Name: GridGroup, Methods: "block_rank", Does: locate(BlockRank)},
	{Name: GridGroup, Methods: "num_blocks", Does: locate(BlockCount)},
	{Name: GridGroup + " " + ClusterGroup, Methods: "thread_index", Does: locate(ThreadPlace)},
	{Name: GridGroup, Methods: "is_valid dim_threads dim_clusters num_clusters cluster_index cluster_rank", Does: locate(GroupPlace)},
	{Name: ClusterGroup, Methods: "block_index block_rank dim_blocks num_blocks dim_threads", Does: locate(GroupPlace)},

	{Name: TileGroup + " " + CoalescedGroup, Methods: "meta_group_rank", Does: locate(TileRank)},
	{Name: TileGroup + " " + CoalescedGroup, Methods: "meta_group_size", Does: locate(TileCount)},
	{Name: TileGroup + " " + CoalescedGroup, Methods: "any all ballot match_any", Does: Effects{Exchange{}}, Is: ByValue},
	{Name: TileGroup + " " + CoalescedGroup, Methods: "match_all", Does: Effects{Exchange{}}},
}

// IsGroup reports whether a class is a cooperative group.
func IsGroup(class string) bool { return slices.Contains(strings.Fields(allGroups), class) }
