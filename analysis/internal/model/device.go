package model

// The narrowest warp and the largest block of any GPU. The other limits are a Platform's.
const (
	WarpSize        = 32
	MaxBlockThreads = 1024
)

// Scope is the threads that a barrier holds together. Each includes those before it.
type Scope uint8

// The scopes. Warp stands for any part of a warp too.
const (
	Warp Scope = iota + 1
	Block
	Cluster
	Grid
)

func (s Scope) String() string { return [...]string{"", "warp", "block", "cluster", "grid"}[s] }

// Origin is how a shuffle counts the lane whose value it takes.
type Origin uint8

// The origins.
const (
	FromPartner Origin = iota + 1 // so far away, as in a step of a reduction
	FromBelow                     // so far below, as in a step of a scan
	FromNumber                    // from the start of the group
)
