package trace

// Guess says how much a trace had to assume about names that nothing declares. Later ones are the graver.
type Guess uint8

// The guesses.
const (
	NoGuess Guess = iota
	// GuessedCallee is a macro, a function that sounds like a check, or one that is given memory from CUDA.
	GuessedCallee
	// GuessedChecker is a macro or function that is given a status.
	GuessedChecker
)

// Traits are what a function may do, itself or through its callees, judged without parsing any of them.
type Traits uint16

// The traits.
const (
	UsesCUDA Traits = 1 << iota
	Launches
	ReadsLastError
	Waits
	Captures
	Allocates
	Frees
	// AllocatesForCaller leaves out the scratch space of callees, which they free themselves.
	AllocatesForCaller
	SetsAttributes
	Registers
	// HasBarrier marks a barrier of any group of threads, and HasBlockBarrier one that is known to be of the block.
	HasBarrier
	HasBlockBarrier
	HasCollective
	// Unseen marks a call of a function whose definition is not in the project.
	Unseen
)
