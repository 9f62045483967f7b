//! The state graph in petgraph, and questions about it.
