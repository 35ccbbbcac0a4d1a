package io.postern.conformance;

/** The two ways in which a link ends that a connection must ride out. */
enum Fault {
  CUT,
  KILL;

  void strike(FaultCase test) throws Exception {
    if (this == CUT) {
      test.proxy().cut();
    } else {
      test.killAndRestart();
    }
  }
}
