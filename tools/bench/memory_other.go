//go:build !linux

package main

import "os"

func peakMemory(*os.ProcessState) float64 { return 0 }

func forgetOwnPeak() {}
