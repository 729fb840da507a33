//go:build unix

package workspace

import (
	"strings"
	"testing"
)

func TestReadCommand(t *testing.T) {
	for line, want := range map[string]string{
		`nvcc -DA=(1) -DT=a<b> -DB -c a.cu`:                                `-D A=(1)|-D T=a<b>|-D B`,
		`cd sub && nvcc -DB -Iinc a.cu 2>log && touch done`:                `-D B|-I /p/sub/inc`,
		`g++ "-DV='\n'" -DC='a' -DS=\"a\ b\" -DL=a,b`:                      `-D V='\n'|-D C='a'|-D S="a b"|-D L=a,b`,
		`c++ '-DS="it'"'"'s"' -DT='"a b"' -I/it's -DB`:                     `-D S="it's"|-D T="a b"|-I /it's|-D B`,
		`nvcc -DX,Y "-DF(a\,b)=a" "-DS=\"a,b\"" -UX`:                       `-D X|-D Y|-D F(a,b)=a|-D S="a,b"|-U X`,
		`ccache /c/nvcc -dc -lineinfo -MD -MT a.o -x cu a.cpp`:             `-rdc true|-lineinfo|-x cu`,
		`nvcc -Xcompiler "-Wall -Iinc,-fPIC" -Xptxas -v -o a.o`:            `-Xcompiler -Wall|-Xcompiler -I/p/inc|-Xcompiler -fPIC|-Xptxas -v`,
		`nvcc --generate-code=arch=compute_80,code=sm_80 -t 2`:             `-gencode arch=compute_80,code=sm_80|-t|2`,
		`gcc-12 -std=c11 -O2 --param x=1 -MF a.d -c a.c -o a.o`:            `-Xcompiler -std=c11|-O2|-Xcompiler --param|-Xcompiler x=1`,
		`ccache clang++ -xcuda -std=gnu++17 --cuda-gpu-arch=sm_80 -- a.cu`: `-x cu|-std c++17|dropped --cuda-gpu-arch=sm_80`,
		`g++ nvcc_test.cpp -Wall`:                                          `-Xcompiler -Wall`,
		``:                                                                 ``, `nvcc -I`: ``,
	} {
		command := readCommand("/p", "a.cu", splitWords(line))
		var got []string
		for _, flag := range command.Flags {
			got = append(got, strings.TrimSpace(flag.Name+" "+flag.Value))
		}
		for _, word := range command.Dropped {
			got = append(got, "dropped "+word)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, strings.Join(got, "|"), want)
		}
	}
}
