# Read after CmdStan's makefile. ZOO_BUILD is the temporary build directory, and ZOO_PROGRAM the
# executable in it. The hyphens keep these files apart from those of any program.

ifdef ZOO_PRECOMPILE
# With its templates instantiated, Stan's header saves Clang a third of each program's time.
$(ZOO_BUILD)/model-header.pch:
	$(COMPILE.cpp) -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
	  -x c++-header $(STAN)src/stan/model/model_header.hpp -o $@
$(ZOO_PROGRAM).o: $(ZOO_BUILD)/model-header.pch
$(ZOO_PROGRAM).o: CXXFLAGS_PROGRAM += -include-pch $(ZOO_BUILD)/model-header.pch
# Clang inlines less of Eigen than GCC does, which would slow the gradient by a tenth.
$(ZOO_PROGRAM).o: CXXFLAGS_PROGRAM += -mllvm -inline-threshold=1000

# The gradient is in the program's object file, so CmdStan's driver needs little optimisation.
$(ZOO_BUILD)/cmdstan-main.o: O = 1
endif
